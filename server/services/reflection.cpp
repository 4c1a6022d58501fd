#include "server/services/reflection.h"

#include <semaphore>

#include <google/protobuf/descriptor.pb.h>

#include "reflection.grpc.pb.h"
#include "server/runtime/guard.h"
#include "server/runtime/requests.h"

namespace unscatter::server {
namespace {

using grpc::reflection::v1alpha::Answer;
using grpc::reflection::v1alpha::Question;

class Reflection final : public grpc::reflection::v1alpha::ServerReflection::Service {
 public:
  Reflection(const std::vector<NamedService>& services, Calls& calls) : calls_(&calls) {
    for (const NamedService& each : services) {
      services_.add_services()->set_name(each.name);
    }
    services_.add_services()->set_name("grpc.health.v1.Health");
    services_.add_services()->set_name(
        grpc::reflection::v1alpha::ServerReflection::service_full_name());
  }

  grpc::Status ServerReflectionInfo(grpc::ServerContext* context,
                                    grpc::ServerReaderWriter<Answer, Question>* stream) override {
    if (!places_.try_acquire()) {
      return {grpc::RESOURCE_EXHAUSTED, "too many reflect at once; try again later"};
    }
    grpc::Status status;
    try {
      // Listed, so that it times out.
      const Calls::Handle call = calls_->open({.kind = CallKind::kQuery}, abort_of(*context));
      for (Question question;
           read_request(*stream, kLongestQuestion, [](std::uint64_t) {}, question);) {
        stream->Write(answer_to(question));
      }
    } catch (const std::exception& error) {
      status = {grpc::INVALID_ARGUMENT, error.what()};
    }
    places_.release();
    return status;
  }

 private:
  static constexpr std::uint64_t kLongestQuestion = 4096;
  static constexpr int kMostStreams = 16;

  [[nodiscard]] Answer answer_to(const Question& question) const {
    Answer answer;
    *answer.mutable_question() = question;
    const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
    std::vector files = {question.has_file() ? pool.FindFileByName(question.file())
                                             : pool.FindFileContainingSymbol(question.symbol())};
    if (question.has_services()) {
      *answer.mutable_services() = services_;
    } else if (files[0] == nullptr) {
      answer.mutable_failure()->set_code(grpc::NOT_FOUND);
      answer.mutable_failure()->set_message("there is no such file or symbol");
    }
    for (std::size_t i = 0; files[0] != nullptr && i < files.size(); ++i) {
      google::protobuf::FileDescriptorProto file;
      files[i]->CopyTo(&file);
      answer.mutable_files()->add_files(file.SerializeAsString());
      for (int j = 0; j < files[i]->dependency_count(); ++j) {
        if (std::ranges::count(files, files[i]->dependency(j)) == 0) {
          files.push_back(files[i]->dependency(j));
        }
      }
    }
    return answer;
  }

  Calls* calls_;
  Answer::Services services_;
  std::counting_semaphore<kMostStreams> places_{kMostStreams};
};

}  // namespace

std::shared_ptr<grpc::Service> make_reflection(const std::vector<NamedService>& services,
                                               Calls& calls) {
  return std::make_shared<Reflection>(services, calls);
}

}  // namespace unscatter::server
