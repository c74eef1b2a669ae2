//go:debug default=go1.26

// Serves /plaintext with fasthttp on the address given as the argument.
package main

import (
	"log"
	"os"

	"github.com/valyala/fasthttp"
)

func route(request *fasthttp.RequestCtx) {
	switch string(request.Path()) {
	case "/plaintext":
		request.SetBodyString("Hello, World!")
	default:
		request.NotFound()
	}
}

func main() {
	server := fasthttp.Server{Handler: route, NoDefaultServerHeader: true}
	log.Fatal(server.ListenAndServe(os.Args[1]))
}
