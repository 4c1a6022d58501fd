#include "server/runtime/requests.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/message.h>

#include "server/base/ending.h"
#include "server/base/limits.h"

namespace unscatter::server {
namespace {

namespace pb = google::protobuf;

/// Goes through a message's bytes and adds up what parsing them would allocate, while it allocates
/// nothing itself. Two bytes can stand for a message of a hundred.
class ParsingCost {
 public:
  ParsingCost(pb::io::ZeroCopyInputStream& bytes, std::uint64_t most_bytes)
      : input_(&bytes), most_bytes_(most_bytes) {
    input_.SetTotalBytesLimit(static_cast<int>(most_bytes + 1));
  }

  std::uint64_t of(const pb::Descriptor& type) {
    const bool is_whole = add_fields(type, 0);
    if (is_too_long_ || position() > most_bytes_) {
      throw Refusal(Code::kResourceExhausted,
                    fmt::format("the request is larger than the limit of {} bytes", most_bytes_));
    }
    if (parts_ > most_parts()) {
      throw Refusal(Code::kResourceExhausted,
                    "the request has far more parts than its size explains; send fewer in a call");
    }
    if (!is_whole) {
      throw InvalidInput("a request is no " + type.name() + "; expected unscatter.v1's message");
    }
    return position() + parts_;
  }

 private:
  static constexpr std::uint64_t kPartBytes = 128;  ///< Of a message, a string or an unknown field.
  static constexpr std::uint64_t kNumberBytes = 16;  ///< In a list that has just doubled.
  static constexpr int kDeepest = 16;
  enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

  [[nodiscard]] std::uint64_t position() const { return input_.CurrentPosition(); }
  [[nodiscard]] std::uint64_t most_parts() const { return (32 * kMebibyte) + (4 * position()); }

  // NOLINTNEXTLINE(misc-no-recursion): to kDeepest.
  bool add_fields(const pb::Descriptor& type, int depth) {
    for (std::uint32_t tag = 0; (tag = input_.ReadTag()) != 0;) {
      const pb::FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3U));
      const auto wire = static_cast<WireType>(tag & 7U);
      // A field in another form than its own is kept as an unknown one.
      const bool is_known = field != nullptr &&
                            (wire == own_form(*field) || (wire == kSized && field->is_packable()));
      parts_ += !is_known || wire == kSized ? kPartBytes
                                            : kNumberBytes * static_cast<int>(field->is_repeated());
      std::uint64_t number = 0;
      if (parts_ > most_parts() ||
          ((wire == kVarint || wire == kSized) && !input_.ReadVarint64(&number))) {
        return false;
      }
      is_too_long_ = wire == kSized && number > most_bytes_ - std::min(position(), most_bytes_);
      if (is_too_long_ ||
          !add_contents(is_known ? field : nullptr, wire, static_cast<int>(number), depth)) {
        return false;
      }
    }
    return input_.ConsumedEntireMessage();
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  bool add_contents(const pb::FieldDescriptor* field, WireType wire, int size, int depth) {
    if (wire != kSized) {
      return wire == kVarint ||
             ((wire == kFixed64 || wire == kFixed32) && input_.Skip(wire == kFixed64 ? 8 : 4));
    }
    if (field == nullptr || field->message_type() == nullptr) {
      const bool is_list = field != nullptr && field->is_packable();
      parts_ += is_list ? size * (own_form(*field) == kVarint ? kNumberBytes : 1) : 0;
      return input_.Skip(size);
    }
    const auto outer = input_.PushLimit(size);
    const bool is_whole = depth < kDeepest && add_fields(*field->message_type(), depth + 1);
    input_.PopLimit(outer);
    return is_whole;
  }

  static WireType own_form(const pb::FieldDescriptor& field) {
    using enum pb::FieldDescriptor::Type;
    switch (field.type()) {
      case TYPE_DOUBLE:
      case TYPE_FIXED64:
      case TYPE_SFIXED64:
        return kFixed64;
      case TYPE_FLOAT:
      case TYPE_FIXED32:
      case TYPE_SFIXED32:
        return kFixed32;
      case TYPE_MESSAGE:
      case TYPE_STRING:
      case TYPE_BYTES:
        return kSized;
      default:
        return kVarint;
    }
  }

  pb::io::CodedInputStream input_;
  std::uint64_t most_bytes_;
  std::uint64_t parts_ = 0;
  bool is_too_long_ = false;
};

/// gRPC is told to leave compressed requests as they are, since it would inflate them without a
/// limit. No request begins as gzip and deflate do: with a field 15, or a wire type 7.
template <class Use>
auto with_plain_bytes(grpc::ByteBuffer& bytes, Use use) {
  grpc::ProtoBufferReader sent(&bytes);
  const void* start = nullptr;
  int size = 0;
  if (sent.Next(&start, &size)) {
    sent.BackUp(size);
  }
  const char first = size > 0 ? *static_cast<const char*>(start) : '\0';
  if (first == '\x1F' || first == '\x78') {
    pb::io::GzipInputStream inflated(&sent);
    return use(inflated);
  }
  return use(sent);
}

}  // namespace

void parse_request(grpc::ByteBuffer& bytes, std::uint64_t most_bytes, const Claim& claim,
                   pb::Message& request) {
  using Bytes = pb::io::ZeroCopyInputStream;
  claim(bytes.Length() + with_plain_bytes(bytes, [&](Bytes& plain) {
          return ParsingCost(plain, most_bytes).of(*request.GetDescriptor());
        }));
  if (!with_plain_bytes(bytes, [&](Bytes& plain) {
        pb::io::CodedInputStream coded(&plain);
        return request.MergeFromCodedStream(&coded) && coded.ConsumedEntireMessage();
      })) {
    throw InvalidInput("a request is no " + request.GetDescriptor()->name() +
                       "; expected unscatter.v1's message");
  }
}

}  // namespace unscatter::server
