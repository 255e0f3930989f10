#pragma once

#include "tb/workloads/vnx/driver.h"
#include "tb/workloads/workload.h"

namespace twinbed::vnx {

/// A card's address follows its place in the platform and not its role, so that parallel steps agree on it.
constexpr ethernet::IpAddress usual_ip(int card_number) { return 0xC0A8'0000 + 5 * (card_number + 1) % 253; }
/// Gives two cards their addresses and a pair of sockets. Every VNx experiment starts with this.
class Connection : public Measurement {
public:
    struct Sockets {
        int near = 0;
        int far = 0;
    };

    explicit Connection(const Context& context) : Connection(context, {}) {}
    Connection(const Context& context, Sockets usual);

    void prepare() override;
    void run() override { connect({{*near.socket, *far.socket}}); }

protected:
    /// One of the two cards.
    struct End {
        End(Scope* scope, const std::string& side, const char* card, int interface, int socket);

        Param<std::string> card_name;
        Param<int> interface_number;
        Param<std::string> ip_text;
        Param<int> socket;

        Device* card = nullptr;
        std::optional<Interface> stack;
        ethernet::IpAddress ip = 0;

        const Interface& interface() const { return stack.value(); }

        /// Arriving packets go to the generator with their socket's index.
        Generator generator(int socket_index) const {
            return {*card, *interface_number, socket_index % generator_count};
        }
    };

    static constexpr int generator_count = 4;

    void connect(const std::vector<Sockets>& pairs) const;

    Param<int> interface { this, "interface", 1, "The interface of both cards", between(0, 1) };
    End near;
    End far;
    Param<bool> fec{this, "fec", false, "Whether to turn RS-FEC on; needs revision 2025"};
    Param<bool> arp{this, "arp", true, "Whether to run ARP discovery"};

private:
    void prepare(End& end);
};

}  // namespace twinbed::vnx
