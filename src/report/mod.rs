//! What an observed run has to tell: profiles, waveforms and pictures.
