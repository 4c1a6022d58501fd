// What the streams of lines and of frames share.
#pragma once

#include <optional>
#include <span>

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include "client/link.h"

namespace unscatter::client {

grpc::ByteBuffer serialise(const google::protobuf::Message& request);

/// A request of a line or a frame, which are alike on the wire. `samples` are copied once: by way
/// of the message they would be copied twice, and the copy is a tenth of a round trip.
grpc::ByteBuffer serialise(std::uint64_t index, std::int64_t capture_time_ns,
                           std::span<const std::byte> samples);

/// A stream that has answered its setup. One thread may write while another reads, and destroying
/// it cancels it.
template <class Response>
class Duplex {
 public:
  Duplex(std::shared_ptr<const Link> link, const char* method,
         const google::protobuf::Message& setup)
      : wire_(std::move(link), method) {
    write(serialise(setup));
    if (!read(first_) || !first_.has_opened()) {
      throw Error(Error::Kind::kOther, wire_.link->name + " did not answer the setup");
    }
    id_ = call_id_of(wire_.context);
  }

  [[nodiscard]] const auto& opened() const { return first_.opened(); }
  [[nodiscard]] const std::string& id() const { return id_; }

  bool write(const grpc::ByteBuffer& request) { return !closed_ && wire_.stream->Write(request); }

  void close() {
    if (!std::exchange(closed_, true)) {
      wire_.stream->WritesDone();
    }
  }

  void cancel() { wire_.context.TryCancel(); }

  /// False at the stream's good end.
  bool read(Response& response) {
    if (!wire_.status && wire_.stream->Read(&response)) {
      return true;
    }
    if (!wire_.status) {
      wire_.status = wire_.stream->Finish();
    }
    wire_.link->check(*wire_.status, wire_.context);
    return false;
  }

 private:
  /// A member, so that the call is finished even if the constructor throws.
  struct Wire {
    /// As the generated stub does, but for requests that are already serialised.
    Wire(std::shared_ptr<const Link> to, const char* name) : link(std::move(to)) {
      using grpc::internal::RpcMethod;
      link->prepare(context);
      stream.reset(grpc::internal::ClientReaderWriterFactory<grpc::ByteBuffer, Response>::Create(
          link->channel.get(), RpcMethod(name, RpcMethod::BIDI_STREAMING), &context));
    }
    Wire(const Wire&) = delete;
    Wire& operator=(const Wire&) = delete;
    ~Wire() {
      if (!status) {
        context.TryCancel();
        stream->Finish();
      }
    }

    std::shared_ptr<const Link> link;
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientReaderWriter<grpc::ByteBuffer, Response>> stream;
    std::optional<grpc::Status> status;  ///< The reader's.
  };

  Wire wire_;
  Response first_;
  std::string id_;
  bool closed_ = false;  ///< The writer's.
};

}  // namespace unscatter::client
