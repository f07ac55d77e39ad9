# Scrapes pmufs's counts through node_exporter. On each machine:
#
#   mount -t pmufs -o metrics_group=prometheus none /pmu
#   ln -s /pmu/metrics /var/lib/prometheus/node-exporter/pmufs.prom
#
# That directory is the exporter's --collector.textfile.directory. Then ask, for example:
#
#   sum by (instance) (rate(pmufs_events_total{name="faults"}[5m]))
global:
  scrape_interval: 15s

scrape_configs:
  - job_name: pmufs
    params:
      collect[]: [textfile]
    static_configs:
      - targets: ["localhost:9100"] # one for each machine
