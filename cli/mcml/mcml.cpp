#include "wire/mcml.h"

#include "cli/common/connection.h"
#include "cli/mcml/mcml_job.h"
#include "core/base/stopwatch.h"

namespace unscatter::cli {
namespace {

class Mcml final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> flags = flags_.flags();
    connection_.add_to(flags);
    return flags;
  }

  void run() override {
    const std::vector<formats::MciRun> runs = plan_runs(flags_, formats::read_mci(flags_.input));
    McmlReport report(flags_);
    const Connection connection = connect(connection_);
    const std::uint64_t max_photons = connection.client.status().limits().max_photons();
    catch_interrupts();

    const Stopwatch stopwatch;
    v1::SimulateRequest request;
    if (flags_.seed) {
      request.set_seed(*flags_.seed);
    }
    for (std::span<const formats::MciRun> rest = runs; !rest.empty();) {
      const auto batch = first_batch(rest, max_photons);
      rest = rest.subspan(batch.size());
      request.clear_runs();
      for (const formats::MciRun& each : batch) {
        *request.add_runs() = wire::to_wire(each.run);
      }
      const v1::SimulateResponse response =
          connection.client.simulate(request, with_progress_bar("photons"));
      request.set_seed(response.seed());
      for (int i = 0; i < response.results_size(); ++i) {
        report.add(batch[i], wire::from_wire(response.results(i)), response.seed(),
                   response.device().name());
      }
    }
    report.finish(stopwatch.seconds());
  }

 private:
  McmlFlags flags_;
  ConnectionFlags connection_;
};

}  // namespace

std::unique_ptr<Command> mcml_command() {
  return std::make_unique<Mcml>();
}

}  // namespace unscatter::cli
