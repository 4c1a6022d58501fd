#include "server/reflection_limit.h"

#include <atomic>
#include <string_view>

#include "server/runtime/guard.h"

namespace unscatter::server {
namespace {

namespace hooks = grpc::experimental;

class Reflecting final : public hooks::Interceptor {
 public:
  Reflecting(hooks::ServerRpcInfo& info, Calls& calls, std::shared_ptr<std::atomic<int>> open)
      : info_(&info), calls_(&calls), open_(std::move(open)), place_(++*open_) {}
  Reflecting(const Reflecting&) = delete;
  Reflecting& operator=(const Reflecting&) = delete;
  ~Reflecting() override { --*open_; }

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    constexpr int kMostStreams = 16;
    if (batch->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      const Call::Abort abort = abort_of(*info_->server_context());
      if (place_ > kMostStreams) {
        abort({.code = Code::kResourceExhausted,
               .message = "too many reflect at once; try again later"});
      } else {
        listed_ = calls_->open({.kind = CallKind::kQuery}, abort);
      }
    } else if (batch->QueryInterceptionHookPoint(hooks::InterceptionHookPoints::PRE_SEND_STATUS)) {
      listed_.reset();
    }
    batch->Proceed();
  }

 private:
  hooks::ServerRpcInfo* info_;
  Calls* calls_;
  std::shared_ptr<std::atomic<int>> open_;
  int place_;
  Calls::Handle listed_;
};

class ReflectionLimit final : public hooks::ServerInterceptorFactoryInterface {
 public:
  explicit ReflectionLimit(Calls& calls) : calls_(&calls) {}

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* info) override {
    const bool reflects = std::string_view(info->method()).starts_with("/grpc.reflection.");
    return reflects ? new Reflecting(*info, *calls_, open_) : nullptr;
  }

 private:
  Calls* calls_;
  std::shared_ptr<std::atomic<int>> open_ = std::make_shared<std::atomic<int>>();
};

}  // namespace

std::unique_ptr<hooks::ServerInterceptorFactoryInterface> limit_reflection(Calls& calls) {
  return std::make_unique<ReflectionLimit>(calls);
}

}  // namespace unscatter::server
