#include "server/pages.h"

#include "server/services/status.h"
#include "wire/fields.h"

namespace unscatter::server {
namespace {

constexpr const char* kStatusPage =
#include "status_page.html.inc"
    ;

HttpReply verdict(State state, bool good) {
  constexpr std::array kWords = {"starting\n", "serving\n", "stopping\n", "the device is lost\n"};
  return {.status = good ? 200 : 503, .body = kWords[static_cast<std::size_t>(state)]};
}

}  // namespace

HttpServer::Routes pages_of(const Resources& resources) {
  using Query = HttpServer::Query;
  return {{"/", [](const Query&) { return HttpReply::html(kStatusPage); }},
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
             return verdict(state, state != State::kDeviceLost);
           }},
          {"/readyz", [&](const Query&) {
             const State state = resources.state();
             return verdict(state, state == State::kServing);
           }}};
}

}  // namespace unscatter::server
