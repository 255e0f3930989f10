twinbed: 1
extends: p4500
title: The P4500 as the ECS2 testbed saw it
description: There it wrote twice as fast as its data sheet says, for a reason that is not known.
fitted: {program_time: 1360 us}
