//go:debug default=go1.26

// Serves /ws, an echo, and /room, a broadcast, with gorilla/websocket on the address given as the
// argument. Both follow that library's own examples.
package main

import (
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/gorilla/websocket"
)

var upgrader websocket.Upgrader

func echo(socket *websocket.Conn) {
	for {
		kind, message, err := socket.ReadMessage()
		if err != nil || socket.WriteMessage(kind, message) != nil {
			return
		}
	}
}

// Each subscriber has a queue and a goroutine that writes, so that a slow one delays no other.
var (
	lock        sync.Mutex
	subscribers = map[*websocket.Conn]chan []byte{}
)

func publish(message []byte) {
	lock.Lock()
	defer lock.Unlock()
	for socket, queue := range subscribers {
		select {
		case queue <- message:
		default:
			socket.Close()
		}
	}
}

func subscribe(socket *websocket.Conn) {
	queue := make(chan []byte, 256)
	queue <- []byte("joined")
	lock.Lock()
	subscribers[socket] = queue
	lock.Unlock()
	go func() {
		for message := range queue {
			socket.WriteMessage(websocket.BinaryMessage, message)
		}
	}()
	for {
		_, message, err := socket.ReadMessage()
		if err != nil {
			break
		}
		publish(message)
	}
	lock.Lock()
	delete(subscribers, socket)
	lock.Unlock()
	close(queue)
}

func upgraded(serve func(*websocket.Conn)) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		if socket, err := upgrader.Upgrade(response, request, nil); err == nil {
			defer socket.Close()
			serve(socket)
		}
	}
}

func main() {
	http.HandleFunc("GET /plaintext", func(response http.ResponseWriter, _ *http.Request) {
		response.Write([]byte("Hello, World!"))
	})
	http.HandleFunc("GET /ws", upgraded(echo))
	http.HandleFunc("GET /room", upgraded(subscribe))
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
