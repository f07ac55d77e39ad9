/* scribbler: says "ready"; for each line that it reads, writes `tally` 3 times and says "done". */
#include <stdio.h>

volatile long tally;

void scribble(void);

void scribble(void)
{
	for (long i = 0; i < 3; i++)
		tally = i;
}

int main(void)
{
	char line[16];

	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		scribble();
		puts("done");
	}
	return 0;
}
