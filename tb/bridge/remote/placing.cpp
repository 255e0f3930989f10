#include "tb/bridge/remote/placing.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::remote {
namespace {

Node text_at(const Location& where, const std::string& text) { return {Node::Kind::text, where, text}; }

bool has_model(const Node& component, const char* model) {
    return component["model"].kind() == Node::Kind::text && component["model"].text() == model;
}

/// Moves a component's setting out of it, or out of `set`, whose keys may be patterns.
std::optional<Node> take_setting(Node& component, const std::string& name, const Node& set,
                                 std::vector<std::string>& used) {
    std::optional<Node> value;
    if (const Node* own = component.find(name)) value = *own;
    component.erase(name);
    for (const Node& entry : set.map()) {
        if (!entry.key.ends_with("." + name) || !glob_matches(entry.key, component.key + "." + name)) continue;
        value = entry;
        used.push_back(entry.key);
    }
    return value && !value->text().empty() ? value : std::nullopt;
}

Node replace_cards(const Node& written, Node& set) {
    Node components = written;
    std::vector<std::string> used;
    for (Node component : written.map()) {
        if (!has_model(component, "alveo") && !has_model(component, "remote")) continue;
        if (const std::optional<Node> address = take_setting(component, "shadow", set, used)) {
            Node& shadow = components.put(component.key + "_shadow", Node(Node::Kind::map, address->where));
            shadow.put("model", text_at(address->where, "shadow"));
            shadow.put("of", text_at(address->where, component.key));
            shadow.put("address", *address);
        }
        if (const std::optional<Node> address = take_setting(component, "remote", set, used)) {
            component.put("model", text_at(address->where, "remote"));
            component.put("address", *address);
        }
        if (has_model(component, "remote")) {
            for (const char* simulated : {"design", "nominal_clock"}) component.erase(simulated);
            set.erase(component.key + ".nominal_clock");
        }
        components.put(component.key, component);
    }
    for (const std::string& key : used) set.erase(key);
    return components;
}

class Cabling {
public:
    Cabling(Node& components, const Node& links, const Node& set) : components_(components), links_(links), set_(set) {}

    /// The link as it is in the simulation, if it is there at all.
    std::optional<Node> simulated(Node link) {
        if (!has_two_ends(link)) return link;  // for the builder to refuse
        const std::vector<Node> ends = link["between"].list();
        if (!is_remote(ends[0]) && !is_remote(ends[1])) return link;
        const bool card_is_first = is_remote(ends[0]);
        const Node& card = ends[card_is_first ? 0 : 1];
        const Node& other = ends[card_is_first ? 1 : 0];
        const Node interface = interface_of(card);
        if (is_remote(other) || card.text().ends_with(".pcie") || interface.text() == "none") return std::nullopt;
        if (interface.text().empty()) {
            if (joins_only_remote_cards(other)) return std::nullopt;
            link.refuse(fmt::format(
                "{0} is remote, but its cable leads to the simulated {1}. Set {0}.interface to the interface of this "
                "computer that {0} is really cabled to, or to none; or make {1} remote too",
                owner_of(card), owner_of(other)));
        }
        Node between(Node::Kind::list, link.where);
        const Node port = text_at(card.where, add_bridge(card, interface) + ".port");
        between.append(card_is_first ? port : other);
        between.append(card_is_first ? other : port);
        link.put("between", between);
        return link;
    }

private:
    static bool has_two_ends(const Node& link) {
        return link["between"].kind() == Node::Kind::list && link["between"].list().size() == 2;
    }
    static std::string owner_of(const Node& port) { return port.text().substr(0, port.text().find('.')); }
    bool is_remote(const Node& port) const { return has_model(components_[owner_of(port)], "remote"); }

    Node interface_of(const Node& port) const {
        const Node* given = set_.find(owner_of(port) + ".interface");
        if (!given) given = components_[owner_of(port)].find("interface");
        return given ? *given : text_at({}, "");
    }

    /// Such a switch is real too.
    bool joins_only_remote_cards(const Node& port) const {
        return has_model(components_[owner_of(port)], "ethernet.switch") &&
               std::ranges::all_of(links_.map(), [&](const Node& link) {
                   if (!has_two_ends(link)) return true;
                   const std::vector<Node>& ends = link["between"].list();
                   return std::ranges::count(ends, owner_of(port), owner_of) == 0 || is_remote(ends[0]) ||
                          is_remote(ends[1]);
               });
    }

    std::string add_bridge(const Node& port, const Node& interface) {
        std::string name = replace_all(port.text(), ".", "_");
        Node& bridge = components_.put(name, Node(Node::Kind::map, interface.where));
        bridge.put("model", text_at(interface.where, "bridge.ethernet"));
        bridge.put("mode", text_at(interface.where, "raw"));
        bridge.put("interface", interface);
        return name;
    }

    Node& components_;
    const Node& links_;
    const Node& set_;
};

}  // namespace

void place_cards(Node& platform, Node& set) {
    if (!platform.find("components")) return;
    Node components = replace_cards(platform["components"], set);
    Node links(Node::Kind::map, platform["links"].where);
    Cabling cabling(components, platform["links"], set);
    for (const Node& link : platform["links"].map()) {
        if (std::optional<Node> kept = cabling.simulated(link)) links.append(std::move(*kept));
    }
    platform.put("components", std::move(components));
    platform.erase("links");
    if (!links.map().empty()) platform.put("links", std::move(links));
}

}  // namespace twinbed::remote
