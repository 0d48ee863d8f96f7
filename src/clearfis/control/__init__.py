"""Systems in a control loop: fast steps, and tuning against a simulation."""
