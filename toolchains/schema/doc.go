// Package schema holds the resolver's protobuf messages.
package schema

//go:generate protoc --go_out=. --go_opt=paths=source_relative schema.proto
