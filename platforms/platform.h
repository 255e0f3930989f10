#pragma once

#include <map>
#include <memory>

#include "models/core/scope.h"
#include "platforms/node.h"

namespace twinbed {

class Model;
class Port;

/// Adds the parameters that a resolved platform gives its components to the simulation's settings.
void add_platform_settings(const Node& platform);

/// The models of a platform, built and wired.
class Platform : Pinned {
public:
    /// Takes a resolved platform, whose settings have been added. Throws InputError.
    explicit Platform(const Node& platform);
    ~Platform();

    /// Throws InputError for a port that needs a connection and has none.
    void refuse_open_ports() const;

    /// What was built, for people.
    struct Part {
        std::string path;
        std::string model;
        std::string note;
    };
    const std::vector<Part>& parts() const { return parts_; }

    /// Has declared() look into a scope that is no model.
    void add_scope(const Scope& scope) { scopes_.push_back(&scope); }

    /// Each model comes before those inside it.
    const std::vector<Model*>& models() const { return models_; }

    /// Every model's declarations of one kind.
    template <class Kind>
    std::vector<Kind*> declared() const {
        std::vector<Kind*> all;
        for (const Scope* scope : scopes_) {
            for (Kind* declaration : scope->declared<Kind>()) all.push_back(declaration);
        }
        return all;
    }

private:
    void assemble(const Node& assembly, const std::string& prefix);
    void build(const Node& component, const Node& model_name);
    void add_link(const Node& link, const std::string& prefix);
    void add_partners();
    std::string free_name(std::string name) const;
    void connect(const Node& connection, const std::string& prefix);
    void join_ports(Port& from, Port& to, const Location& where);
    Port& port(const std::string& prefix, const std::string& name, const Node& written);

    std::vector<std::unique_ptr<Model>> owned_;
    std::vector<Model*> models_;
    std::vector<const Scope*> scopes_;
    std::vector<Location> written_at_;  // of each model
    std::vector<Part> parts_;
    std::map<std::string, Port*> ports_;
    std::vector<std::pair<std::string, std::string>> neighbours_;  // the paths of models that touch each other
};

}  // namespace twinbed
