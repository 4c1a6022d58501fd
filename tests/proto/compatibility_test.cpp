// A program written against a released API keeps working.
#include <set>

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.pb.h>

#include "tests/support/files.h"
#include "unscatter/client.h"

namespace unscatter {
namespace {

namespace pb = google::protobuf;

/// Each promise that a set of files makes, as a sentence.
class Promises {
 public:
  explicit Promises(const pb::FileDescriptorSet& files) {
    for (const pb::FileDescriptorProto& file : files.file()) {
      const std::string scope = file.name() + " " + file.package();
      add_enums(scope, file.enum_type());
      add_messages(scope, file.message_type());
      for (const pb::ServiceDescriptorProto& service : file.service()) {
        for (const pb::MethodDescriptorProto& method : service.method()) {
          all_.insert(scope + "." + service.name() + " " + method.ShortDebugString());
        }
      }
    }
  }

  [[nodiscard]] std::vector<std::string> broken_by(const Promises& later) const {
    std::vector<std::string> broken;
    std::ranges::set_difference(all_, later.all_, std::back_inserter(broken));
    return broken;
  }

 private:
  void add_enums(const std::string& scope,
                 const pb::RepeatedPtrField<pb::EnumDescriptorProto>& enums) {
    for (const pb::EnumDescriptorProto& type : enums) {
      for (const pb::EnumValueDescriptorProto& value : type.value()) {
        all_.insert(scope + "." + type.name() + " " + value.ShortDebugString());
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): messages nest.
  void add_messages(const std::string& outer,
                    const pb::RepeatedPtrField<pb::DescriptorProto>& messages) {
    for (const pb::DescriptorProto& message : messages) {
      const std::string scope = outer + "." + message.name();
      all_.insert(scope);
      for (pb::FieldDescriptorProto field : message.field()) {
        const std::string oneof =
            field.has_oneof_index() ? message.oneof_decl(field.oneof_index()).name() : "";
        field.clear_oneof_index();
        field.clear_json_name();
        all_.insert(std::string(scope)
                        .append(" ")
                        .append(field.ShortDebugString())
                        .append(" in ")
                        .append(oneof));
      }
      add_enums(scope, message.enum_type());
      add_messages(scope, message.nested_type());
    }
  }

  std::set<std::string> all_;
};

pb::FileDescriptorSet released() {
  pb::FileDescriptorSet files;
  const std::string bytes = test::contents(test::Path(__FILE__).replace_filename("released.binpb"));
  EXPECT_TRUE(files.ParseFromString(bytes));
  return files;
}

TEST(ReleasedApi, IsStillThere) {
  const pb::FileDescriptorSet old = released();
  ASSERT_GE(old.file_size(), 9);
  pb::FileDescriptorSet now;
  for (const pb::FileDescriptorProto& file : old.file()) {
    if (const auto* same = pb::DescriptorPool::generated_pool()->FindFileByName(file.name())) {
      same->CopyTo(now.add_file());
    }
  }
  EXPECT_THAT(Promises(old).broken_by(Promises(now)), testing::IsEmpty());
}

TEST(ReleasedApi, WouldBeMissedIfItChanged) {
  using File = pb::FileDescriptorProto;
  const auto field = [](File& file) { return file.mutable_message_type(0)->mutable_field(0); };
  const auto broken_after = [](const std::function<void(File&)>& change) {
    pb::FileDescriptorSet files = released();
    change(*std::ranges::find(*files.mutable_file(), "unscatter/v1/lines.proto", &File::name));
    return Promises(released()).broken_by(Promises(files)).size();
  };
  EXPECT_EQ(broken_after([&](File& file) { field(file)->set_number(99); }), 1);
  EXPECT_EQ(broken_after([&](File& file) { field(file)->set_name("renamed"); }), 1);
  EXPECT_EQ(broken_after(
                [&](File& file) { field(file)->set_type(pb::FieldDescriptorProto::TYPE_SINT32); }),
            1);
  EXPECT_EQ(
      broken_after([](File& file) { file.mutable_message_type(0)->mutable_field()->RemoveLast(); }),
      1);
  EXPECT_EQ(
      broken_after([](File& file) { file.mutable_enum_type(0)->mutable_value(1)->set_number(9); }),
      1);
  EXPECT_EQ(broken_after([](File& file) {
              file.mutable_service(0)->mutable_method(0)->clear_server_streaming();
            }),
            1);
  EXPECT_EQ(broken_after([](File& file) { file.clear_service(); }), 1);
  EXPECT_EQ(
      broken_after([](File& file) { file.mutable_message_type(0)->add_field()->set_number(99); }),
      0);
}

}  // namespace
}  // namespace unscatter
