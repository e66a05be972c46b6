// Stands in for libcu++'s versions of C's headers.
#pragma once

#include "standard.cuh"

namespace cuda::std {
using namespace ::std;
}
