//go:debug default=go1.26

// Serves /plaintext, /json and /echo with fasthttp on the address given as the argument.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/valyala/fasthttp"
)

func route(request *fasthttp.RequestCtx) {
	switch string(request.Path()) {
	case "/plaintext":
		request.SetBodyString("Hello, World!")
	case "/json":
		body, _ := json.Marshal(struct {
			Message string `json:"message"`
		}{"Hello, World!"})
		request.SetContentType("application/json")
		request.SetBody(body)
	case "/echo":
		request.SetContentType("application/octet-stream")
		request.SetBody(request.PostBody())
	default:
		request.NotFound()
	}
}

func main() {
	server := fasthttp.Server{Handler: route, NoDefaultServerHeader: true}
	log.Fatal(server.ListenAndServe(os.Args[1]))
}
