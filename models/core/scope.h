#pragma once

#include <memory>
#include <string>
#include <vector>

namespace twinbed {

class Declaration;
class Settings;
class Snapshot;

/// Neither copied nor moved, because others keep its address.
class Pinned {
public:
    Pinned() = default;
    Pinned(const Pinned&) = delete;
    Pinned& operator=(const Pinned&) = delete;

protected:
    ~Pinned() = default;
};

/// What a model or a workload declares. Checking, `describe`, reports and waveforms all read these lists.
class Scope : Pinned {
public:
    Scope(std::string path, Settings& settings)
        : contents_(std::make_shared<Contents>(Contents{std::move(path), &settings, {}})) {}

    /// A part of `whole`, which declares into the same list under the same path.
    explicit Scope(Scope* whole) : contents_(whole->contents_) {}

    const std::string& path() const { return contents_->path; }
    Settings& settings() const { return *contents_->settings; }
    void add(Declaration* declaration) { contents_->declarations.push_back(declaration); }

    /// The declarations of one kind, in the order of their construction.
    template <class Kind>
    std::vector<Kind*> declared() const {
        std::vector<Kind*> found;
        for (Declaration* declaration : contents_->declarations) {
            if (auto* match = dynamic_cast<Kind*>(declaration)) found.push_back(match);
        }
        return found;
    }

private:
    struct Contents {
        std::string path;
        Settings* settings;
        std::vector<Declaration*> declarations;
    };
    std::shared_ptr<Contents> contents_;
};

/// A named member of a scope, with one sentence on what it is.
class Declaration : Pinned {
public:
    Declaration(Scope* scope, std::string name, std::string doc)
        : scope_(scope), name_(std::move(name)), doc_(std::move(doc)) {
        scope->add(this);
    }
    virtual ~Declaration() = default;

    const std::string& name() const { return name_; }
    const std::string& doc() const { return doc_; }

    /// The path of the model that declares this, such as "w0.cmac_1".
    const std::string& place() const { return scope_->path(); }
    std::string path() const { return place().empty() ? name_ : place() + "." + name_; }

    /// Adds what steady traffic changes in it.
    virtual void show(Snapshot& /*snapshot*/) {}

private:
    Scope* scope_;
    std::string name_;
    std::string doc_;
};

}  // namespace twinbed
