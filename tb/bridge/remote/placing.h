#pragma once

#include "platforms/node.h"

namespace twinbed::remote {

/// Rewrites a resolved platform for the cards that are outside it. `remote: ADDRESS` on a card, or CARD.remote in
/// `set`, puts a remote component in its place, and `shadow` puts a shadow beside it. A remote card's cables are real,
/// so they leave the platform or end at a bridge. Throws InputError.
void place_cards(Node& platform, Node& set);

}  // namespace twinbed::remote
