#include "models/pcie/channel.h"

#include "models/core/bytes.h"

namespace twinbed::pcie {

Channel::Channel(Scope* scope, Requester& requester, Handlers handlers)
    : Block(scope), requester_(requester), handlers_(std::move(handlers)) {
    shares_state();
}

void Channel::start(Time now, std::initializer_list<Request> parts) {
    if (waiting_.empty()) waiting_since_ = now;
    for (const Request& part : parts) waiting_.push() = {part, &part + 1 == parts.end()};
    if (!busy_) begin_transfer(now);
}

void Channel::begin_transfer(Time now) {
    stalled_ += now - std::exchange(waiting_since_, now);
    busy_ = true;
    began_ = now;
    claims_.clear();
    latency_ = {};
    std::int64_t bytes = 0;
    for (bool last = false; !last; waiting_.pop()) {
        add_part(waiting_.front().request);
        bytes += waiting_.front().request.size;
        last = waiting_.front().last;
    }
    // Even a transfer that goes nowhere has to claim something, or it would have no rate.
    if (claims_.empty()) claim(requester_.tags_, 1);
    bytes_left_ = static_cast<double>(std::max<std::int64_t>(bytes, 1));
    if (engine_) claim(*engine_, counts_ == Counts::bytes ? bytes_left_ : 1);
    per_byte_ = 1 / bytes_left_;
    for (const Claim& one : claims_) one.capacity->enter(now);
    requester_.root().sharing().add(now, *this);
}

void Channel::add_part(const Request& request) {
    const Route* route = requester_.locate(request).route;
    if (!route || request.size == 0) return;
    const bool reads = request.command == Command::read;
    if (route->peers) claim((reads ? route->peers->reads : route->peers->writes).capacity, request.size);
    if (Capacity* memory = route->completer->completer.memory) claim(*memory, request.size);
    if (reads) return add_read(request, *route);
    const std::int64_t largest = std::min(requester_.limits_.largest_write, requester_.root().mps());
    const std::int64_t tlps = count_tlps(request.address, request.size, largest);
    claim_links(route->there, tlps, request.size + tlps * request_overhead);
    latency_ = std::max(latency_, route->latency);
}

void Channel::add_read(const Request& request, const Route& route) {
    const Requester::Limits& limits = requester_.limits_;
    const Node::Completer& completer = route.completer->completer;
    const std::int64_t requests = count_tlps(request.address, request.size, limits.largest_read);
    const std::int64_t largest = std::min({limits.largest_read, completer.largest_completion, requester_.root().mps()});
    const std::int64_t completions = count_tlps(request.address, request.size, largest);
    claim_links(route.there, requests, requests * request_overhead);
    claim_links(route.back, completions, request.size + completions * completion_overhead);
    const Time round_trip = route.latency * 2 + completer.latency;
    claim(requester_.tags_, static_cast<double>((round_trip + limits.tag_overhead).ps) * requests / limits.tags);
    latency_ = std::max(latency_, round_trip);
}

void Channel::claim_links(const std::vector<Link::Direction*>& way, std::int64_t tlps, std::int64_t bytes) {
    for (Link::Direction* direction : way) {
        direction->count(tlps, bytes);
        claim(*direction, bytes);
    }
}

void Channel::claim(Capacity& capacity, double units) {
    for (Claim& earlier : claims_) {
        if (earlier.capacity != &capacity) continue;
        earlier.units += units;
        return;
    }
    claims_.push_back({&capacity, units});
}

double Channel::rate_alone() const {
    double slowest = 0;
    for (const Claim& one : claims_) slowest = std::max(slowest, time_per_byte(one));
    return 1 / slowest;
}

void Channel::end_transfer(Time now) {
    for (const Claim& one : claims_) one.capacity->leave(began_, now, one.units);
    last_landing_ = std::max(last_landing_, now + latency_);
    if (landings_.empty()) timer_.set(last_landing_.ps);
    landings_.push() = last_landing_;
    busy_ = false;
    if (!waiting_.empty()) begin_transfer(now);
    if (handlers_.sent) handlers_.sent(now);
}

void Channel::land(Cycle now) {
    landings_.pop();
    if (!landings_.empty()) timer_.set(landings_.front().ps);
    handlers_.landed(Time{now});
}

Copier::Copier(Scope* scope, Requester& requester, SparseMemory& own, Channel::Handlers handlers)
    : requester_(requester),
      own_(own),
      after_landing_(std::move(handlers.landed)),
      channel_(scope, requester, {[this](Time now) { land(now); }, std::move(handlers.sent)}) {}

std::int64_t Copier::start(Time now, const Request& request, std::uint64_t own_address) {
    under_way_.push() = {request, own_address};
    channel_.start(now, {request});
    return landed_ + static_cast<std::int64_t>(under_way_.size());
}

void Copier::land(Time now) {
    const auto [request, own_address] = under_way_.take();
    if (request.command == Command::read) {
        requester_.read(now, request.address, own_, own_address, request.size);
    } else {
        requester_.write(now, request.address, own_, own_address, request.size);
    }
    ++landed_;
    after_landing_(now);
}

Poster::Poster(Scope* scope, Requester& requester)
    : requester_(requester), channel_(scope, requester, {[this](Time now) { land(now); }}) {}

void Poster::post(Time now, std::uint64_t address, std::span<const std::uint8_t> data) {
    if (data.size() > largest) throw ModelError("a posted write has at most 64 bytes");
    Write& write = writes_.push();
    write.address = address;
    write.size = data.size();
    copy_bytes(data, write.bytes.data());
    channel_.start(now, {{Command::write, address, std::ssize(data)}});
}

void Poster::post_word(Time now, std::uint64_t address, std::uint64_t value) {
    std::array<std::uint8_t, 8> bytes{};
    store_little<8>(bytes.data(), value);
    post(now, address, bytes);
}

void Poster::land(Time now) {
    const Write write = writes_.take();
    requester_.write(now, write.address, std::span(write.bytes).first(write.size));
}

}  // namespace twinbed::pcie
