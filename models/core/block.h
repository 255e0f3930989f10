#pragma once

#include <vector>

#include "models/core/scope.h"

namespace twinbed {

class Task;

/// A piece of a model with state of its own, such as one direction of a device. A block with a single input and no
/// shared state runs inline, ahead of the agenda, so splitting a model into blocks makes it faster.
class Block : public Scope {
public:
    using Scope::Scope;

    /// Says that this block's handlers touch something that another block's handlers also touch, one of them writing.
    /// It then runs strictly in time order. Settings that only hosts write do not count.
    void shares_state() { shared_ = true; }

private:
    friend class Task;

    int inputs_ = 0;
    bool shared_ = false;
};

/// A member function of a block, called without the cost of std::function.
template <class... Arguments>
class Handler {
public:
    template <class Owner>
    Handler(Owner* owner, void (Owner::*method)(Arguments...))
        : block_(owner), method_(static_cast<void (Block::*)(Arguments...)>(method)) {}

    Block* block() const { return block_; }
    void operator()(Arguments... arguments) const { (block_->*method_)(std::forward<Arguments>(arguments)...); }

private:
    Block* block_;
    void (Block::*method_)(Arguments...);
};

}  // namespace twinbed
