#include "models/pcie/channel.h"

#include "models/core/bytes.h"

namespace twinbed::pcie {

Channel::Channel(Scope* scope, Requester& requester, Handlers handlers)
    : Block(scope), requester_(requester), handlers_(std::move(handlers)) {
    shares_state();
}

void Channel::start(Time now, std::initializer_list<Request> parts) {
    if (waiting_.empty()) waiting_since_ = now;
    for (const Request& part : parts) {
        Shape& shape = waiting_.push();
        const Requester::Destination destination = part.size > 0 ? requester_.locate(part) : Requester::Destination{};
        shape.route = destination.route;
        shape.followed = requester_.follows(destination.window);
        shape.size = part.size;
        shape.head = std::min<std::int64_t>(part.size, request_boundary - part.address % request_boundary);
        shape.command = part.command;
        shape.last = &part + 1 == parts.end();
    }
    if (!busy_) begin_transfer(now);
}

void Channel::begin_transfer(Time now) {
    stalled_ += now - std::exchange(waiting_since_, now);
    busy_ = true;
    booked_until_ = now;
    if (take_shapes()) work_out_claims();
    bytes_left_ = bytes_unbooked_ = bytes_;
    for (const Claim& one : claims_) {
        one.capacity->enter(now);
        if (one.link) one.link->count(one.tlps, static_cast<std::int64_t>(one.units));
    }
    requester_.root().sharing().add(now, *this);
}

/// Returns whether they differ from those of the transfer before.
bool Channel::take_shapes() {
    bool differs = false;
    for (std::size_t part = 0;; ++part) {
        const Shape& shape = waiting_.front();
        if (part == shapes_.size() || shapes_[part] != shape) {
            differs = true;
            shapes_.resize(part);
            shapes_.push_back(shape);
        }
        waiting_.pop();
        if (shapes_[part].last) return differs;
    }
}

void Channel::work_out_claims() {
    claims_.clear();
    latency_ = {};
    bytes_ = 0;
    for (const Shape& shape : shapes_) {
        const auto size = static_cast<double>(shape.size);
        bytes_ += size;
        if (!shape.route) continue;
        const bool reads = shape.command == Command::read;
        if (PeerLimits* peers = shape.route->peers) claim((reads ? peers->reads : peers->writes).capacity, size);
        if (Capacity* memory = shape.route->completer->completer.memory) claim(*memory, size);
        reads ? add_read(shape) : add_write(shape);
    }
    // Even a transfer that goes nowhere has to claim something, or it would have no rate.
    if (claims_.empty()) claim(requester_.tags_, 1);
    bytes_ = std::max(bytes_, 1.0);
    per_byte_ = 1 / bytes_;
    if (engine_) claim(*engine_, counts_ == Counts::bytes ? bytes_ : 1);
}

void Channel::add_write(const Shape& shape) {
    const std::int64_t largest = std::min(requester_.limits_.largest_write, requester_.root().mps());
    const std::int64_t tlps = count_tlps(shape.head, shape.size, largest);
    claim_links(shape.route->there, tlps, shape.size + tlps * request_overhead);
    latency_ = std::max(latency_, shape.route->latency);
}

void Channel::add_read(const Shape& shape) {
    const Route& route = *shape.route;
    const Requester::Limits& limits = requester_.limits_;
    const Node::Completer& completer = route.completer->completer;
    const std::int64_t requests = count_tlps(shape.head, shape.size, limits.largest_read);
    const std::int64_t largest = std::min({limits.largest_read, completer.largest_completion, requester_.root().mps()});
    const std::int64_t completions = count_tlps(shape.head, shape.size, largest);
    claim_links(route.there, requests, requests * request_overhead);
    claim_links(route.back, completions, shape.size + completions * completion_overhead);
    const Time round_trip = route.latency * 2 + completer.latency;
    claim(requester_.tags_, static_cast<double>((round_trip + limits.tag_overhead).ps) * requests / limits.tags);
    latency_ = std::max(latency_, round_trip);
}

void Channel::claim_links(const std::vector<Link::Direction*>& way, std::int64_t tlps, std::int64_t bytes) {
    for (Link::Direction* direction : way) {
        Claim& one = claim(*direction, static_cast<double>(bytes));
        one.link = direction;
        one.tlps += tlps;
    }
}

Channel::Claim& Channel::claim(Capacity& capacity, double units) {
    const auto earlier = std::ranges::find(claims_, &capacity, &Claim::capacity);
    if (earlier == claims_.end()) return claims_.emplace_back(Claim{&capacity, units});
    earlier->units += units;
    return *earlier;
}

void Channel::run_alone() {
    double slowest = 0;
    for (const Claim& one : claims_) {
        if (time_per_byte(one) <= slowest) continue;
        slowest = time_per_byte(one);
        limit_ = one.capacity;
    }
    rate_ = 1 / slowest;
}

/// Adds what has moved since the last time to the load of each capacity.
void Channel::book(Time now) {
    const double part = (std::exchange(bytes_unbooked_, bytes_left_) - bytes_left_) * per_byte_;
    for (const Claim& one : claims_) one.capacity->book(booked_until_, now, one.units * part, shapes_.front().followed);
    booked_until_ = now;
}

void Channel::end_transfer(Time now) {
    bytes_left_ = 0;
    book(now);
    for (const Claim& one : claims_) one.capacity->leave(now);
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
