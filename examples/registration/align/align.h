#pragma once

#include "examples/registration/volume/volume.h"

namespace reg {

// Finds the transform A for which floating(A x) looks most like reference(x). The search starts at
// the identity, on the coarsest level of a pyramid.
Affine align(const Volume& reference, const Volume& floating);

}  // namespace reg
