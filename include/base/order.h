#pragma once

/* -1, 0 or 1, for a comparison function. It cannot overflow, as a subtraction can. */
#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))
