#pragma once

#include "models/ethernet/tester.h"
#include "models/ethernet/udp.h"
#include "tb/workloads/workload.h"

namespace twinbed {

/// Which tester sends UDP, to whom, and how fast.
class Sending : public Scope {
public:
    Sending(Scope* step, int usual_port);

    /// Throws InputError.
    void prepare(Lab& lab);

    ethernet::Tester& tester() const { return *tester_; }
    const ethernet::UdpAddress& to() const { return to_; }

    /// Flows differ in their source port.
    ethernet::UdpAddress from(std::int64_t flow) const;
    int flows() const { return *flows_; }

    /// Its slots keep the frames at the rate.
    Serializer pace() const { return Serializer(*rate_); }

    /// Returns false if the run is being ended before all is sent. `count` is the number of frames, for the progress.
    bool send(Host& host, ethernet::Traffic& traffic, std::int64_t count) const;

private:
    Param<std::string> tester_name_{this, "from", "tester", "The tester that sends"};
    Param<std::string> ip_{this, "to_ip", "",
                           "The destination; by default the platform's first NIC, or else 192.0.2.2"};
    Param<std::string> mac_{this, "to_mac", "",
                            "Its MAC address; by default 02:00 and then its IP address, as a NIC's"};
    Param<int> port_;
    Param<int> first_port_{this, "from_port", 40'000, "The first flow's source port", between(0, 65'535)};
    Param<int> flows_{this, "flows", 1, "Source ports, which the frames use in turn", between(1, 65'536)};
    Param<BitRate> rate_{this, "rate", 1600_Gbps, "The offered load on the wire, if less than the line's rate",
                         between(BitRate{1e3}, 1600_Gbps)};

    ethernet::Tester* tester_ = nullptr;
    ethernet::UdpAddress to_;
};

}  // namespace twinbed
