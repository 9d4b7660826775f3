#pragma once

// Defined in polynomial.cu. Device code that calls across files must be relocatable.
__device__ double polynomial(const double* coefficients, int count, double x);
