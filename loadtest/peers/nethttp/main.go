//go:debug default=go1.26

// Serves /plaintext with net/http on the address given as the argument.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	greeting := []byte("Hello, World!")
	contentType := []string{"text/plain; charset=utf-8"}
	http.HandleFunc("GET /plaintext", func(response http.ResponseWriter, _ *http.Request) {
		response.Header()["Content-Type"] = contentType
		response.Write(greeting)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
