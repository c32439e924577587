use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Alert,
    Bell,
    Check,
    Clock,
    Close,
    Down,
    File,
    Grid,
    Info,
    People,
    Plus,
    Sliders,
    Spinner,
    Up,
}

impl Icon {
    /// Strokes on a 16 by 16 grid.
    fn path(self) -> &'static str {
        match self {
            Self::Alert => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
            Self::Bell => "M3 11.5l1-1.8V6.5a4 4 0 018 0v3.2l1 1.8zM6.8 14h2.4",
            Self::Check => "M3 8.5l3.2 3.2L13 4.5",
            Self::Clock => "M8 2a6 6 0 100 12A6 6 0 008 2M8 4.8V8l2.2 1.5",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Down => "M8 3v10M4 9l4 4 4-4",
            Self::File => "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
            Self::Grid => "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
            Self::Info => "M8 2a6 6 0 100 12A6 6 0 008 2M8 7.5V11M8 5v.01",
            Self::People => {
                "M6 3a2.2 2.2 0 100 4.4A2.2 2.2 0 006 3M1.8 13c.3-4.4 8.1-4.4 8.4 0M10.7 3.2a2.2 2.2 0 010 4M12 9.9c1.3.5 2.1 1.5 2.2 3.1"
            }
            Self::Plus => "M8 3v10M3 8h10",
            Self::Sliders => {
                "M2 5h6M12 5h2M2 11h2M8 11h6M10 3a2 2 0 100 4 2 2 0 000-4M6 9a2 2 0 100 4 2 2 0 000-4"
            }
            Self::Spinner => "M8 2.5A5.5 5.5 0 112.5 8",
            Self::Up => "M8 13V3M4 7l4-4 4 4",
        }
    }

    /// Icons only decorate: whatever holds one says the same in words.
    pub fn view(self) -> impl IntoView {
        view! {
            <svg
                class="icon"
                class:spin={self == Self::Spinner}
                viewBox="0 0 16 16"
                aria-hidden="true"
            >
                <path d=self.path() />
            </svg>
        }
    }
}
