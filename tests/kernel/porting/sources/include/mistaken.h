#pragma once
#include "lanes.h"

__device__ int mistaken() { return WARP_SIZE + mistake; }
