#include "tests/support/calls.h"

#include <thread>

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <httplib.h>

#include "core/base/stopwatch.h"
#include "core/droplets/phantom.h"
#include "tests/support/droplets.h"
#include "unscatter/array.h"
#include "wire/droplets.h"

namespace unscatter::test {

v1::SimulateRequest slab_walk(std::uint64_t photons) {
  v1::SimulateRequest request;
  v1::Run& run = *request.add_runs();
  run.set_photons(photons);
  v1::Layer& layer = *run.add_layers();
  layer.set_n(1.4);
  layer.set_mua_per_cm(10);
  layer.set_mus_per_cm(90);
  layer.set_g(0.75);
  layer.set_thickness_cm(0.02);
  return request;
}

v1::FrameSetup binned_setup() {
  v1::FrameSetup setup;
  *setup.mutable_optics() = wire::to_wire(binned_optics());
  setup.set_packing(v1::PACKING_PIKE);
  setup.set_rays(300'000);
  for (const droplets::Scatterer& scatterer : droplets::glycol()) {
    *setup.add_scatterers() = wire::to_wire(scatterer);
  }
  setup.mutable_radii()->set_min_nm(2000);
  setup.mutable_radii()->set_max_nm(3000);
  setup.mutable_radii()->set_step_nm(4);
  return setup;
}

v1::FitRequest one_spectrum() {
  v1::FitRequest request;
  for (const double nm : {450, 500, 550, 577, 650, 700, 800}) {
    request.mutable_settings()->add_wavelengths_nm(nm);
  }
  const std::vector<float> skin = {0.2415F, 0.3269F, 0.3076F, 0.3095F, 0.5685F, 0.6117F, 0.629F};
  *request.mutable_reflectance() = v1::make_array<float>(skin, {1, skin.size()});
  return request;
}

std::optional<client::Error> error_of(const std::function<void()>& call) {
  try {
    call();
    return std::nullopt;
  } catch (const client::Error& error) {
    return error;
  }
}

std::future<client::Error> start_endless_job(const client::Client& client) {
  const int before = client.status().jobs_size();
  auto job = std::async(std::launch::async, [client] {
    return error_of([&] {
             std::ignore = client.simulate(slab_walk(1'000'000'000'000),
                                           {.timeout = std::chrono::minutes(2)});
           })
        .value();
  });
  std::ignore = eventually([&] {
    const v1::GetStatusResponse status = client.status();
    return status.jobs_size() > before && status.jobs(before).progress().done() > 0;
  });
  return job;
}

bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch waited; waited.seconds() < 60;) {
    if (condition()) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

Page http_get(const std::string& address, const std::string& path) {
  const httplib::Result reply = httplib::Client("http://" + address).Get(path);
  return reply ? Page{.status = reply->status, .body = reply->body} : Page{.status = 0};
}

RawReply raw_call(const std::shared_ptr<grpc::Channel>& channel, const std::string& method,
                  const std::vector<std::string>& requests, std::chrono::milliseconds timeout) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + timeout);
  grpc::CompletionQueue queue;
  const auto stream = grpc::GenericStub(channel).PrepareCall(&context, method, &queue);
  const auto wait = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  stream->StartCall(&queue);
  wait();
  for (const std::string& request : requests) {
    const grpc::Slice slice(request);
    stream->Write(grpc::ByteBuffer(&slice, 1), &queue);
    wait();
  }
  stream->WritesDone(&queue);
  wait();
  RawReply reply{};
  for (grpc::ByteBuffer response; stream->Read(&response, &queue), wait();) {
    grpc::Slice bytes;
    std::ignore = response.DumpToSingleSlice(&bytes);
    reply.responses.emplace_back(bytes.begin(), bytes.end());
  }
  grpc::Status status;
  stream->Finish(&status, &queue);
  wait();
  reply.code = status.error_code();
  reply.message = status.error_message();
  return reply;
}

bool is_serving(const std::string& address, const std::string& service) {
  const RawReply reply =
      raw_call(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()),
               "/grpc.health.v1.Health/Check",
               {std::string{'\x0A', static_cast<char>(service.size())} + service});
  return reply.responses == std::vector<std::string>{"\x08\x01"};
}

}  // namespace unscatter::test
