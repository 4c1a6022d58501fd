#include "server/http/listener.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fcntl.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/stopwatch.h"

namespace unscatter::server {
namespace {

constexpr int kTickMs = 20;

ino_t inode_of(int socket) {
  struct stat facts{};
  return fstat(socket, &facts) == 0 ? facts.st_ino : 0;
}

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

/// An IPv4 address on an IPv6 socket is written as IPv4, as gRPC does.
Address address_of(int socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* name = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  get_name(socket, name, &size);
  getnameinfo(name, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  std::string text = host.data();
  text.erase(0, text.starts_with("::ffff:") ? 7 : 0);
  return {.host = text.find(':') == std::string::npos ? text : "[" + text + "]",
          .port = std::stoi(port.data())};
}

}  // namespace

/// Its socket's number may since have been closed and given to another file, which the inode tells.
struct Listener::Connection {
  int socket;
  ino_t inode;
  std::string peer;

  [[nodiscard]] bool is_open() const { return inode_of(socket) == inode; }

  [[nodiscard]] bool is_silent() const {
    tcp_info facts{};
    socklen_t size = sizeof facts;
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &facts, &size);
    return facts.tcpi_bytes_received == 0;
  }

  /// Its owner then sees its end, and closes it. The copy cannot become another file meanwhile.
  void break_off() const {
    const int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (inode_of(copy) == inode) {
      shutdown(copy, SHUT_RDWR);
    }
    close(copy);
  }
};

Listener::Listener(Address address, int most_connections)
    : address_(std::move(address)), most_(most_connections) {
  bool is_taken = false;
  const auto bind_to = [&](const addrinfo& each) {
    const int own = socket(each.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (own < 0) {
      return;
    }
    set_option(own, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(own, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    set_option(own, IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it.
    // The port lies at the same place for both families. A later one takes the first one's.
    reinterpret_cast<sockaddr_in*>(each.ai_addr)->sin_port = htons(address_.port);
    if (bind(own, each.ai_addr, each.ai_addrlen) == 0 && listen(own, SOMAXCONN) == 0) {
      address_.port = address_of(own, getsockname).port;
      sockets_.push_back(own);
    } else {
      is_taken = is_taken || errno == EADDRINUSE;
      close(own);
    }
  };
  // Either wildcard stands for both families, where the machine has both.
  if (address_.host == "0.0.0.0" || address_.host == "[::]") {
    Address{.host = "[::]"}.for_each_meaning(bind_to);
    if (sockets_.empty() && !is_taken) {
      Address{.host = "0.0.0.0"}.for_each_meaning(bind_to);
    }
  } else {
    address_.for_each_meaning(bind_to);
  }
  if (is_taken || sockets_.empty()) {
    std::ranges::for_each(sockets_, close);
    throw cannot_listen(address_);
  }
}

Listener::~Listener() {
  stop();
  std::ranges::for_each(connections_, &Connection::break_off);
}

void Listener::start(Handlers handlers) {
  handlers_ = std::move(handlers);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Listener::stop() {
  thread_.request_stop();
  for (const int socket : sockets_) {
    shutdown(socket, SHUT_RDWR);  // Wakes the thread.
  }
  thread_ = {};
  std::ranges::for_each(sockets_, close);
  sockets_.clear();
}

void Listener::run(const std::stop_token& stop) {
  std::vector<pollfd> waiting(sockets_.size());
  std::ranges::transform(sockets_, waiting.begin(),
                         [](int socket) { return pollfd{.fd = socket, .events = POLLIN}; });
  for (Stopwatch since_count; !stop.stop_requested();) {
    cannot_accept_ = poll(waiting.data(), waiting.size(), kTickMs) > 0 && cannot_accept_;
    for (const pollfd& each : waiting) {
      if (each.revents == POLLIN) {
        accept_from(each.fd);
      }
    }
    if (since_count.seconds() > 0.25) {
      forget_closed();
      since_count = {};
    }
  }
}

void Listener::accept_from(int listening) {
  const int socket = accept4(listening, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  cannot_accept_ = socket < 0 && (errno == EMFILE || errno == ENFILE);
  if (cannot_accept_) {
    // The connection waits in the kernel until a file is free, which a broken-off one soon is.
    make_room();
    std::this_thread::sleep_for(std::chrono::milliseconds(kTickMs));
  }
  if (socket < 0) {
    return;
  }
  if (std::ssize(connections_) >= most_) {
    forget_closed();
  }
  if (std::ssize(connections_) >= most_ && !make_room()) {
    ++dropped_;
    close(socket);
    return;
  }
  connections_.push_back({socket, inode_of(socket), address_of(socket, getpeername).text()});
  open_ = static_cast<int>(connections_.size());
  handlers_.take(socket);
}

void Listener::forget_closed() {
  std::erase_if(connections_, [](const Connection& each) { return !each.is_open(); });
  open_ = static_cast<int>(connections_.size());
}

bool Listener::make_room() {
  // The newest have had no time to send anything.
  const auto older = connections_.end() - (std::ssize(connections_) / 4);
  auto found = std::find_if(connections_.begin(), older, std::mem_fn(&Connection::is_silent));
  if (found == older) {
    found = std::ranges::find_if_not(connections_, handlers_.is_busy, &Connection::peer);
  }
  if (found == connections_.end()) {
    return false;
  }
  found->break_off();
  connections_.erase(found);
  ++dropped_;
  return true;
}

}  // namespace unscatter::server
