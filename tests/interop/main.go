// Checks sbl-ledger's checkpoints and proofs with Go's own transparency-log packages.
//
// usage: interop KEY[,KEY] PROOF [OLD_CHECKPOINT]
//
// Every key must have signed the checkpoint that PROOF ends in. PROOF may also be a bare checkpoint.
package main

import (
	"encoding/base64"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func number(text string) int64 { return must(strconv.ParseInt(text, 10, 64)) }

func tree(text string, keys []string) tlog.Tree {
	var signed *note.Note
	for _, key := range keys {
		signed = must(note.Open([]byte(text), note.VerifierList(must(note.NewVerifier(key)))))
	}
	lines := strings.Split(signed.Text, "\n")
	return tlog.Tree{N: number(lines[1]), Hash: must(tlog.ParseHash(lines[2]))}
}

func hashes(lines []string) (path []tlog.Hash) {
	for _, line := range lines {
		path = append(path, must(tlog.ParseHash(line)))
	}
	return path
}

func main() {
	keys, text := strings.Split(os.Args[1], ","), string(must(os.ReadFile(os.Args[2])))
	head, checkpoint, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	switch {
	case lines[0] == "c2sp.org/tlog-proof@v1":
		latest, index := tree(checkpoint, keys), number(strings.TrimPrefix(lines[2], "index "))
		extra := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra ")))
		header, _, _ := strings.Cut(string(extra), "\n")
		must(0, tlog.CheckRecord(hashes(lines[3:]), latest.N, latest.Hash, index, tlog.RecordHash([]byte(header))))
		fmt.Println("included", index)
	case strings.HasPrefix(lines[0], "old "):
		latest, old := tree(checkpoint, keys), tree(string(must(os.ReadFile(os.Args[3]))), keys)
		must(0, tlog.CheckTree(hashes(lines[1:]), latest.N, latest.Hash, old.N, old.Hash))
		fmt.Println("extends", old.N)
	default:
		fmt.Println("signed", tree(text, keys).N)
	}
}
