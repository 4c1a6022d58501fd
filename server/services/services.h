#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/runtime/resources.h"

namespace grpc {
class Service;
}

namespace unscatter::server {

struct NamedService {
  std::string name;
  std::shared_ptr<grpc::Service> service;
};

/// All of the server's services. `resources` must outlive them.
std::vector<NamedService> make_services(Resources& resources);

/// The names of its RPCs.
std::vector<std::string> methods_of(const NamedService& service);

}  // namespace unscatter::server
