#pragma once

#include <deque>
#include <map>

#include "models/core/memory.h"
#include "models/pcie/sharing.h"
#include "models/pcie/tree.h"

namespace twinbed::pcie {

/// A range of bus addresses, and what answers there: memory, or registers.
struct Window {
    std::uint64_t start = 0;
    std::int64_t size = 0;
    Node* node = nullptr;
    Memory* memory = nullptr;
    std::uint64_t offset = 0;  ///< of `start` in the memory or the registers
    Initiator* registers = nullptr;
    bool followed = false;  ///< it holds the data of the job whose critical path is being followed

    bool holds(std::uint64_t address, std::uint64_t length) const {
        const auto limit = static_cast<std::uint64_t>(size);
        return address - start < limit && length <= limit - (address - start);
    }
};

/// The way from a requester to a completer.
struct Route {
    std::vector<Link::Direction*> there;
    std::vector<Link::Direction*> back;
    Time latency;                 ///< one way
    PeerLimits* peers = nullptr;  ///< if both ends are devices
    const Node* completer = nullptr;
};

/// The top of a tree. It keeps the address map, finds routes, and shares the links out. A host with several sockets
/// has a root complex in each, which this stands for together.
/// Not modelled: configuration space, address translation and its cache, the CPU's caches.
class RootComplex final : public Node {
public:
    explicit RootComplex(Model* host);

    Model& host() const { return host_; }
    std::int64_t mps() const { return *mps_; }
    Sharing& sharing() { return sharing_; }

    /// Returns the address of a new BAR. Only the windows that are then opened in it answer.
    std::uint64_t assign_bar(std::int64_t size);

    void open(const Window& window) { windows_[window.start] = window; }
    void close(std::uint64_t start);
    void follow(std::uint64_t start) { windows_.at(start).followed = true; }

    /// Null unless one window holds all of the range. The result is valid while closings() stays the same.
    const Window* find(std::uint64_t address, std::uint64_t size) const;
    std::int64_t closings() const { return closings_; }

    /// The two differ.
    const Route& route(Node& requester, Node& completer);

private:
    Route find_route(Node& requester, Node& completer);
    int socket_of(const std::vector<Link*>& links_up) const;

    Model& host_;
    Param<int> sockets_;
    Param<int> port_count_;
    Param<Bytes> mps_;
    Param<Time> latency_;
    Param<Time> socket_latency_;
    PeerLimits peers_;
    PeerLimits remote_peers_;
    Sharing sharing_;
    std::deque<Connector> slots_;
    std::uint64_t next_bar_;
    std::map<std::uint64_t, Window> windows_;
    std::int64_t closings_ = 0;
    std::map<std::pair<Node*, Node*>, Route> routes_;
};

}  // namespace twinbed::pcie
