"""From a protocol to its stimuli: what the plans and jobs of every source use."""
