#pragma once

#include <memory>

#include "models/core/model.h"
#include "models/core/resource.h"
#include "models/ethernet/headers.h"
#include "models/ethernet/jack.h"
#include "platforms/platform.h"
#include "platforms/resolve.h"
#include "platforms/yaml.h"
#include "tb/workloads/host.h"
#include "tb/workloads/simulated_card.h"
#include "tests/support/simulated.h"

namespace twinbed {

using Data = std::vector<std::uint8_t>;
using Frames = std::vector<Data>;

/// Reads pairs of hexadecimal digits, and skips spaces.
inline Data hex(std::string text) {
    std::erase(text, ' ');
    Data bytes;
    for (std::size_t at = 0; at < text.size(); at += 2) bytes.push_back(std::stoi(text.substr(at, 2), nullptr, 16));
    return bytes;
}

/// The other end of a card's cable: sends the frames that a test gives it, and keeps those that come.
struct Peer : Model {
    using Model::Model;

    void accept(Time /*now*/, Packet frame) { frames.emplace_back(frame->data(), frame->data() + frame->size()); }

    void send(const Data& bytes) {
        Packet frame = sent.make(Simulation::now(), std::ssize(bytes));
        std::ranges::copy(bytes, frame->data());
        frame->wire_time = Serializer(100_Gbps).time_for(ethernet::frame::size_on_wire(frame->size()));
        tx.send(Simulation::now(), std::move(frame));
    }

    Frames frames;
    Source sent{this, "sent", ""};
    FrameIn rx{this, "rx", "", calls<&Peer::accept>};
    FrameOut tx{this, "tx", ""};
    ethernet::Jack jack{this, "port", "", rx, tx, ethernet::Fec::off, [] {}};
};

inline const Models::Add<Peer> peer_model{"test.peer", ""};

/// One card, 192.168.0.5 at 00:0a:35:02:9d:e5, with a kernel behind its network layer and a Peer on its cable.
class CardBench : public Simulated {
protected:
    /// Runs `program` as the card's host.
    void run(const std::string& kernel, const std::string& revision, const std::function<void()>& program) {
        const Node written = parse_yaml(R"(
            components:
              peer: {model: test.peer}
              card:
                model: alveo
                revision: )" + revision + R"(
                design:
                  extends: vnx-stack
                  vars: {interfaces: [0]}
                  components: {kernel: {model: )" +
                                            kernel + R"(}}
                  connect: [networklayer_0.to_app -> kernel.in, kernel.out -> networklayer_0.from_app]
            links: {link: {between: [card.qsfp0, peer.port]}})",
                                        "bench");
        const Node resolved = resolve_platform(written, {});
        add_platform_settings(resolved);
        platform = std::make_unique<Platform>(resolved);
        peer = &dynamic_cast<Peer&>(*platform->models()[0]);
        card = attach_card(*platform->models()[1], host);
        bool ended = false;
        host.spawn([&] {
            program();
            ended = true;
        });
        simulation().run();
        host.rethrow();
        EXPECT_TRUE(ended);
    }

    /// Sends a frame, padded to 60 bytes unless `pad` is false, and returns those that the card sends in reply.
    Frames exchange(Data frame, bool pad = true) {
        if (pad && frame.size() < 60) frame.resize(60);
        peer->send(frame);
        host.sleep(10_us);
        return std::exchange(peer->frames, {});
    }

    /// Teaches the card that 192.168.0.10 is at 02:00:00:00:00:0a.
    void introduce_peer() {
        exchange(
            hex("000a35029de5 02000000000a 0806  0001 0800 0604 0002 02000000000a c0a8000a 000a35029de5 c0a80005"));
    }

    /// Makes a socket for 192.168.0.10, from its port 0x1111 to the card's 0x2222.
    void open_socket(int index, bool valid = true) {
        const std::string entry = "_offset[" + std::to_string(index) + "]";
        card->write("networklayer_0.udp_theirIP" + entry, 0xC0A8000A);
        card->write("networklayer_0.udp_theirPort" + entry, 0x1111);
        card->write("networklayer_0.udp_myPort" + entry, 0x2222);
        card->write("networklayer_0.udp_valid" + entry, valid ? 1 : 0);
    }

    /// A datagram for that socket. Its MAC address, lengths and checksums are wrong, because VNx reads none of them.
    static Data datagram(const std::string& payload) {
        Data frame =
            hex("0200000000ff 02000000000a 0800  4500 0000 0000 0000 4011 0000 c0a8000a c0a80005  1111 2222 0000 1234");
        frame.insert(frame.end(), payload.begin(), payload.end());
        return frame;
    }

    std::uint64_t probe(const std::string& name) { return card->read("networklayer_0." + name); }

    Host host;
    std::unique_ptr<Platform> platform;
    Peer* peer = nullptr;
    std::unique_ptr<Device> card;
};

}  // namespace twinbed
