"""A loopback proxy that gives an unchanged model request the reply that the baseline was scored on."""
