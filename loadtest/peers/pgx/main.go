//go:debug default=go1.26

// Serves /item with net/http and pgx. The arguments are the address and the database's URL.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"strconv"

	"github.com/jackc/pgx/v4/pgxpool"
)

func main() {
	config, err := pgxpool.ParseConfig(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	config.MaxConns = 16
	pool, err := pgxpool.ConnectConfig(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	contentType := []string{"text/plain; charset=utf-8"}
	http.HandleFunc("GET /item", func(response http.ResponseWriter, request *http.Request) {
		id, _ := strconv.Atoi(request.URL.Query().Get("id"))
		var name []byte
		// pgx prepares the statement once for each connection.
		row := pool.QueryRow(request.Context(), "select name from items where id = $1", id)
		if err := row.Scan(&name); err != nil {
			http.Error(response, err.Error(), http.StatusInternalServerError)
			return
		}
		response.Header()["Content-Type"] = contentType
		response.Write(name)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
