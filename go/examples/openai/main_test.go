package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyLocalHostNamesAreServed(t *testing.T) {
	for host, want := range map[string]int{
		"localhost:8080":         http.StatusNotFound,
		"127.0.0.1:8080":         http.StatusNotFound,
		"[::1]:8080":             http.StatusNotFound,
		"localhost.example:8080": http.StatusForbidden,
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = host
		localOnly(http.NotFoundHandler()).ServeHTTP(response, request)
		if response.Code != want {
			t.Errorf("%s: got %d, want %d", host, response.Code, want)
		}
	}
}
