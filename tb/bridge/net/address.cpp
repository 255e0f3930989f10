#include "tb/bridge/net/address.h"

#include <charconv>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed::net {

Address Address::parse(const std::string& text) {
    const std::string whole(trim(text));
    const std::size_t colon = whole.rfind(':');
    Address address{colon == std::string::npos ? "" : lower_case(whole.substr(0, colon))};
    const char* end = whole.data() + whole.size();
    const auto [stop, error] = std::from_chars(whole.data() + (colon + 1), end, address.port);
    if (error != std::errc() || stop != end || address.host.find_first_of("/ ") != std::string::npos)
        throw InputError(fmt::format("'{}' is no address; write HOST:PORT, such as 127.0.0.1:7420", printable(text)));
    if (address.host.starts_with('[') && address.host.ends_with(']'))
        address.host = address.host.substr(1, address.host.size() - 2);
    if (address.host.empty() || address.host == "localhost") address.host = "127.0.0.1";
    return address;
}

std::string Address::text() const {
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace twinbed::net
