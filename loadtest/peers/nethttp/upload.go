package main

import (
	"encoding/json"
	"io"
	"net/http"
)

type listedPart struct {
	Name     string `json:"name"`
	Filename string `json:"filename"`
	Size     int64  `json:"size"`
}

func listParts(request *http.Request) ([]listedPart, error) {
	reader, err := request.MultipartReader()
	if err != nil {
		return nil, err
	}
	parts := []listedPart{}
	for {
		part, err := reader.NextPart()
		if err == io.EOF {
			return parts, nil
		}
		if err != nil {
			return nil, err
		}
		size, err := io.Copy(io.Discard, part)
		if err != nil {
			return nil, err
		}
		parts = append(parts, listedPart{part.FormName(), part.FileName(), size})
	}
}

func upload(response http.ResponseWriter, request *http.Request) {
	parts, err := listParts(request)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	json.NewEncoder(response).Encode(parts)
}
