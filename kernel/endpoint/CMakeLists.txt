wgtune_library(wgtune_endpoint PCH grpc SOURCES paths.cc unix_socket.cc channel.cc LINK gRPC::grpc++)
