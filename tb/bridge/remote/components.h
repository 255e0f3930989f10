#pragma once

#include "models/core/model.h"

// What a platform says about cards outside it. The devices are made from these.

namespace twinbed::remote {

/// Where a card is served.
class Server : public Model {
public:
    using Model::Model;

    Param<std::string> address{this, "address", "127.0.0.1:7420", "The agent, or 'twinbed serve'"};
    Param<std::string> device{this, "device", "",
                              "The card's name there; by default the one that it has here, or else the only card"};
    Param<std::string> token_file{this, "token_file", "",
                                  "A file with the server's secret; by default TWINBED_TOKEN, if it is set"};
    Param<Time> timeout{this, "timeout", 10_s, "Real time after which a silent server counts as dead",
                        between(10_ms, 3600_s)};
    Counter requests{this, "requests", "Requests sent"};
};

class Card final : public Server {
public:
    using Server::Server;

    Param<std::string> interface {
        this, "interface", "",
            "This computer's interface that the card is cabled to, if the platform links it to a simulated part; or "
            "none"
    };
    Param<std::string> revision{this, "revision", "", "The VNx release that the scenario expects, if any"};
    Param<Frequency> clock{this, "clock", 0_MHz, "The clock that it expects, if any", between(0_MHz, 2000_MHz)};
    Finding differs{this, "remote-differs", "The card is not the one that the scenario describes"};
};

class Shadow final : public Server {
public:
    using Server::Server;

    Param<std::string> of{this, "of", "w0", "The simulated card whose accesses it is given too"};
    Counter compared{this, "compared", "Reads, polls and buffers that were compared"};
    Counter differences{this, "differences", "Those in which the card and the twin differed"};
    Finding differs{this, "shadow-differs", "The card answered otherwise than the twin"};
};

}  // namespace twinbed::remote
