#include "platforms/platform.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/model.h"
#include "models/core/port.h"
#include "models/core/simulation.h"
#include "models/core/text.h"
#include "platforms/lanes.h"

namespace twinbed {
namespace {

void check_name(const Node& component) {
    const std::string name = lower_case(component.key);
    if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos || name[0] < 'a') {
        component.refuse(fmt::format(
            "'{}' cannot name a component; start with a letter, and use only a-z, digits, _ and -", component.key));
    }
    for (const char* reserved : {"sim", "frames", "findings"}) {
        if (name == reserved) component.refuse(fmt::format("the name '{}' is reserved; choose another", name));
    }
}

void add_settings(const Node& assembly, const std::string& prefix) {
    const auto add = [&](const Node& component, const std::vector<std::string>& structure) {
        check_name(component);
        for (const Node& entry : component.map()) {
            if (std::ranges::find(structure, entry.key) != structure.end()) continue;
            simulation().settings.add(prefix + component.key + "." + entry.key, entry.text(), entry.where,
                                      entry.key_location());
        }
    };
    for (const Node& component : assembly["components"].map()) {
        component.require("model");
        // A card may set the parameters of the kernels in its design, so it comes after them.
        if (const Node* design = component.find("design")) add_settings(*design, prefix + component.key + ".");
        add(component, {"model", "design"});
    }
    for (const Node& link : assembly["links"].map()) {
        link.require("between");
        add(link, {"between"});
    }
}

}  // namespace

void add_platform_settings(const Node& platform) { add_settings(platform, ""); }

Platform::Platform(const Node& platform) {
    if (!platform.find("components")) platform.refuse("the platform has no components; add them under 'components'");
    assemble(platform, "");
    add_partners();
    for (std::size_t index = 0; index < models_.size(); ++index)
        located_at(written_at_[index], [&] { models_[index]->wired(); });
    agenda.plan_lanes(find_lanes(models_, neighbours_));
}

// Inner models refer to the ones around them, so they go first.
Platform::~Platform() {
    while (!owned_.empty()) owned_.pop_back();
}

void Platform::assemble(const Node& assembly, const std::string& prefix) {
    for (const Node& component : assembly["components"].map()) build(component, component["model"]);
    for (const Node& link : assembly["links"].map()) add_link(link, prefix);
    for (const Node& connection : assembly["connect"].list()) connect(connection, prefix);
    for (const Node& exported : assembly["ports"].map()) {
        ports_[prefix + exported.key] = &port(prefix, exported.text(), exported);
    }
}

void Platform::build(const Node& component, const Node& model_name) {
    const Models::Entry* entry = Models::find(model_name.text());
    if (!entry) {
        model_name.refuse(fmt::format("there is no model '{}'; {} (one of your own needs --plugin FILE)",
                                      model_name.text(), suggest(model_name.text(), Models::names())));
    }
    // SystemC places every module that is constructed while this name lives inside the module that it names.
    const sc_core::sc_module_name name(component.key.c_str());
    Model& model = *owned_.emplace_back(located_at(component.where, [&] { return entry->make(name); }));
    models_.push_back(&model);
    scopes_.push_back(&model);
    written_at_.push_back(component.where);
    parts_.push_back({model.path(), model_name.text(), ""});
    for (Port* declared : model.declared<Port>()) {
        if (!declared->is_hidden()) ports_[declared->path()] = declared;
    }
    if (const std::size_t dot = model.path().rfind('.'); dot != std::string::npos)
        neighbours_.emplace_back(model.path(), model.path().substr(0, dot));
    if (const Node* design = component.find("design")) assemble(*design, model.path() + ".");
}

void Platform::add_link(const Node& link, const std::string& prefix) {
    const Node& between = link["between"];
    if (between.kind() != Node::Kind::list || between.list().size() != 2) {
        between.refuse("name the two ports that the cable joins, such as [w0.qsfp1, w1.qsfp1]");
    }
    const std::vector<Node>& ends = between.list();
    const Port& first = port(prefix, ends[0].text(), ends[0]);
    const Port& second = port(prefix, ends[1].text(), ends[1]);
    if (std::string_view(first.cable()) != second.cable()) {
        between.refuse(fmt::format("{} ({}) does not fit {} ({}); link two Ethernet ports, or two PCIe ports",
                                   first.path(), first.kind(), second.path(), second.kind()));
    }
    build(link, Node(Node::Kind::text, link.where, first.cable()));
    parts_.back().note = fmt::format("between {} and {}", ends[0].text(), ends[1].text());
    const char* end = ".a";
    for (const Node& jack : ends) {
        Port& cable_end = port(prefix, link.key + std::exchange(end, ".b"), link);
        join_ports(port(prefix, jack.text(), jack), cable_end, jack.where);
    }
}

/// A PCIe device that is plugged in nowhere gets a host of its own.
void Platform::add_partners() {
    const std::size_t written = models_.size();
    for (std::size_t index = 0; index < written; ++index) {
        const Location where = written_at_[index];
        const auto text = [&](const std::string& value) { return Node(Node::Kind::text, where, value); };
        for (const Port* open : models_[index]->declared<Port>()) {
            const Port::Partner partner = open->partner();
            if (open->is_connected() || !partner.model) continue;
            const std::string owner = replace_all(open->place(), ".", "_");
            Node component(Node::Kind::map, where);
            component.key = free_name(owner + "_" + partner.model);
            build(component, text(partner.model));
            Node ends(Node::Kind::list, where);
            ends.append(text(component.key + "." + partner.port));
            ends.append(text(open->path()));
            Node link(Node::Kind::map, where);
            link.put("between", ends);
            link.key = free_name(owner + "_slot");
            add_link(link, "");
        }
    }
}

std::string Platform::free_name(std::string name) const {
    while (std::ranges::count(parts_, name, &Part::path) > 0) name += '_';
    return name;
}

void Platform::connect(const Node& connection, const std::string& prefix) {
    const std::size_t arrow = connection.kind() == Node::Kind::text ? connection.text().find("->") : std::string::npos;
    if (arrow == std::string::npos) connection.refuse("write a connection as 'from.port -> to.port'");
    Port& from = port(prefix, std::string(trim(connection.text().substr(0, arrow))), connection);
    Port& to = port(prefix, std::string(trim(connection.text().substr(arrow + 2))), connection);
    join_ports(from, to, connection.where);
}

void Platform::join_ports(Port& from, Port& to, const Location& where) {
    located_at(where, [&] { from.connect(to); });
    neighbours_.emplace_back(from.place(), to.place());
}

Port& Platform::port(const std::string& prefix, const std::string& name, const Node& written) {
    if (const auto found = ports_.find(prefix + name); found != ports_.end()) return *found->second;
    std::vector<std::string> names;
    for (const auto& [path, candidate] : ports_) {
        if (path.starts_with(prefix)) names.push_back(path.substr(prefix.size()));
    }
    written.refuse(fmt::format("there is no port '{}'; {}", name, suggest(name, names)));
}

void Platform::refuse_open_ports() const {
    for (std::size_t index = 0; index < models_.size(); ++index) {
        for (const Port* declared : models_[index]->declared<Port>()) {
            if (declared->is_connected() || declared->is_hidden() || declared->may_stay_open()) continue;
            throw InputError(written_at_[index], fmt::format("the {} {} is not connected; wire it under 'connect'",
                                                             declared->kind(), declared->path()));
        }
    }
}

}  // namespace twinbed
