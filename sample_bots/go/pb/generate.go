// Package pb is generated from bot.proto. Its files are kept here, so a build needs no protoc.
//
// `go generate ./pb` makes them again, with protoc, protoc-gen-go v1.36.6 and protoc-gen-go-grpc v1.5.1.
package pb

//go:generate protoc -I .. --go_out=. --go_opt=paths=source_relative,Mbot.proto=bot/pb --go-grpc_out=. --go-grpc_opt=paths=source_relative,Mbot.proto=bot/pb bot.proto
