// Package linkmodels links the models library into a static program. The packages that call that
// library import this one, so that other programs need neither it nor its dependencies.
package linkmodels
