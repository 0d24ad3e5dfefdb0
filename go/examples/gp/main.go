// Command gp fits a Gaussian process to noisy samples of a sine. L-BFGS finds the kernel's
// parameters by maximising the marginal likelihood, whose gradient passes through a Cholesky
// decomposition.
package main
