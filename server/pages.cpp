#include "server/pages.h"

#include <unistd.h>

#include "core/base/text.h"
#include "server/services/status.h"
#include "wire/fields.h"

namespace unscatter::server {
namespace {

constexpr auto kStatusPage = std::to_array<EmbeddedFile>({
#include "status_page.inc"
});

HttpReply verdict(State state, bool good) {
  constexpr std::array kWords = {"starting\n", "serving\n", "stopping\n", "the device is lost\n",
                                 "out of files\n"};
  return {.status = good ? 200 : 503, .body = kWords[static_cast<std::size_t>(state)]};
}

}  // namespace

HttpServer::Access access_to_pages(const Options& options) {
  std::array<char, 256> machine{};
  gethostname(machine.data(), machine.size() - 1);
  return {.host_names = {lower_case(machine.data()), lower_case(options.page_host)},
          .open_paths = {"/metrics", "/healthz", "/readyz"}};
}

HttpServer::Routes pages_of(const Resources& resources) {
  using Query = HttpServer::Query;
  return {{"/", [](const Query&) { return HttpReply::file(kStatusPage[0]); }},
          {"/status.json",
           [&](const Query&) { return HttpReply::json(wire::to_json(status_of(resources))); }},
          {"/metrics",
           [&](const Query&) {
             return HttpReply{.media_type = "text/plain; version=0.0.4; charset=utf-8",
                              .body = resources.metrics.text(status_of(resources))};
           }},
          {"/healthz",
           [&](const Query&) {
             const State state = resources.state();
             return verdict(state, state != State::kDeviceLost && state != State::kOutOfFiles);
           }},
          {"/readyz", [&](const Query&) {
             const State state = resources.state();
             return verdict(state, state == State::kServing);
           }}};
}

}  // namespace unscatter::server
