// Go's crypto/tls as a peer.
//
//	go_peer server ADDRESS CERT KEY   answers HTTPS
//	go_peer client ADDRESS ROOTS      connects twice, and prints the server's two pages
package main

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"os"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	role, address := os.Args[1], os.Args[2]
	if role == "server" {
		log.Fatal(http.ListenAndServeTLS(address, os.Args[3], os.Args[4], http.NotFoundHandler()))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(os.Args[3])))
	config := &tls.Config{RootCAs: roots, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: config}}
	for range 2 {
		must(io.Copy(os.Stdout, must(client.Get("https://"+address+"/")).Body))
	}
}
