#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>

#include <grpc/support/log.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/common/arguments.h"
#include "cli/common/console.h"
#include "cli/droplet/commands.h"
#include "core/base/error.h"
#include "unscatter/error.h"

namespace unscatter::cli {
namespace {

void prepare_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // A file that outgrows its limit then fails as on a full disk.
#ifdef __GLIBC__
  // Each line passes through buffers of half a megabyte. Left alone, glibc hands them back to the
  // kernel, and the next line pays for the page faults.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Each arena keeps such buffers of its own, and over a long scan gRPC's threads visit them all.
  mallopt(M_ARENA_MAX, 4);
#endif
  // Our own messages name what gRPC would log as an error, in fewer words.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) {
    gpr_set_log_function([](gpr_log_func_args* /*ignored*/) {});
  }
}

std::vector<Subcommand> subcommands() {
  return {
      {"invert", "Turn hyperspectral scans into skin maps", invert_command()},
      {"regions", "Measure regions of maps, and plot their time courses", regions_command()},
      {"view", "Explore maps in a browser", view_command()},
      {"fit", "Fit the spectra in a text file", fit_command()},
      {"spectrum", "Compute a skin's spectrum, as CSV", spectrum_command()},
      {"mcml", "Run an MCML input file", mcml_command()},
      {"ordinates", "Solve for the light in a mesh of tetrahedra", ordinates_command()},
      {"droplet", "Size a droplet by the light that it scatters"},
      {"optics", "Trace what each pixel sees, and align the optics", droplet_optics_command(),
       "droplet"},
      {"movie", "Turn a movie into scattering diagrams and radii", droplet_movie_command(),
       "droplet"},
      {"fit", "Fit radii to the diagrams in a text file", droplet_fit_command(), "droplet"},
      {"phantom", "Make a synthetic movie, with its truth", droplet_phantom_command(), "droplet"},
      {"superres", "Raise the resolution of shifted frames", superres_command()},
      {"phantom", "Make a synthetic scan, with its references and its truth", phantom_command()},
      {"info", "Show what is understood of an input file", info_command()},
      {"status", "Ask a server how it is", status_command()},
#ifndef UNSCATTER_CLIENT_ONLY
      {"serve", "Run the server", serve_command()},
      {"bench", "Measure speed and memory", bench_command()},
#endif
  };
}

int fail(const std::exception& error, int status, const std::string& call_id = "") {
  std::cerr << "unscatter: " << error.what() << (call_id.empty() ? "" : " (call " + call_id + ")")
            << '\n';
  return status;
}

}  // namespace
}  // namespace unscatter::cli

int main(int argc, char** argv) {
  using namespace unscatter;
  try {
    cli::prepare_process();
    const int status =
        cli::run_subcommand({.name = "unscatter",
                             .summary = "Turns scattered light back into what scattered it.",
                             .arguments = std::span(argv, argc)},
                            cli::subcommands());
    cli::check_standard_output();
    return status;
  } catch (const InvalidInput& error) {
    return cli::fail(error, cli::kBadInput);
  } catch (const client::Error& error) {
    if (error.kind() == client::Error::Kind::kCancelled && cli::interrupted()) {
      return cli::fail(std::runtime_error("interrupted"), cli::kFailure);
    }
    return error.kind() == client::Error::Kind::kBadInput
               ? cli::fail(error, cli::kBadInput)
               : cli::fail(error, cli::kFailure, error.call_id());
  } catch (const std::exception& error) {
    return cli::fail(error, cli::kFailure);
  }
}
