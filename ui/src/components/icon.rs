use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Alert,
    Back,
    Bell,
    Branch,
    Chat,
    Check,
    Clock,
    Close,
    Columns,
    Command,
    Copy,
    Down,
    Download,
    Edit,
    File,
    Folder,
    Grid,
    Info,
    More,
    Panel,
    Pause,
    People,
    Pin,
    Plus,
    Repeat,
    Rewind,
    Search,
    Shield,
    Skip,
    Sliders,
    /// It stands still: without a GPU, anything that turns keeps half a core busy.
    Spinner,
    Up,
}

impl Icon {
    /// Strokes on a 16 by 16 grid.
    fn path(self) -> &'static str {
        match self {
            Self::Alert => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
            Self::Back => "M13 8H3M7 4L3 8l4 4",
            Self::Bell => "M3 11.5l1-1.8V6.5a4 4 0 018 0v3.2l1 1.8zM6.8 14h2.4",
            Self::Branch => {
                "M4.5 2v8.5a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6M11.5 2.5a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6M11.5 6.1c0 3-3 3.4-7 3.4"
            }
            Self::Chat => "M2.5 3h11v8H7l-3 2.5V11H2.5z",
            Self::Check => "M3 8.5l3.2 3.2L13 4.5",
            Self::Clock => "M8 2a6 6 0 100 12A6 6 0 008 2M8 4.8V8l2.2 1.5",
            Self::Close => "M4 4l8 8M12 4l-8 8",
            Self::Columns => "M2 3h12v10H2zM8 3v10",
            Self::Command => "M2 3h12v10H2zM5 6.2L7 8 5 9.8M8.8 10H11",
            Self::Copy => "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
            Self::Down => "M8 3v10M4 9l4 4 4-4",
            Self::Download => "M8 2.5v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
            Self::Edit => "M2.5 13.5l.6-3.1 8-8 2.5 2.5-8 8zM9.5 4l2.5 2.5",
            Self::File => "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
            Self::Folder => "M2 3.5h4l1.5 2H14V13H2z",
            Self::Grid => "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
            Self::Info => "M8 2a6 6 0 100 12A6 6 0 008 2M8 7.5V11M8 5v.01",
            Self::More => "M3 8v.01M8 8v.01M13 8v.01",
            Self::Panel => "M2 3h12v10H2zM10 3v10",
            Self::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Self::People => {
                "M6 3a2.2 2.2 0 100 4.4A2.2 2.2 0 006 3M1.8 13c.3-4.4 8.1-4.4 8.4 0M10.7 3.2a2.2 2.2 0 010 4M12 9.9c1.3.5 2.1 1.5 2.2 3.1"
            }
            Self::Pin => "M5.5 2h5M6.5 2v4.5L4 9.5h8l-2.5-3V2M8 9.5V14",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Repeat => "M13.5 8A5.5 5.5 0 1111.8 4M12.5 1.5v3h-3",
            Self::Rewind => "M12.5 3.5L6.5 8l6 4.5zM3.5 3.5v9",
            Self::Search => "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.4 10.4L14 14",
            Self::Shield => {
                "M8 1.8l5.2 1.9v4c0 3.2-2.2 5.4-5.2 6.5-3-1.1-5.2-3.3-5.2-6.5v-4zM5.7 8l1.7 1.7 3-3.4"
            }
            Self::Skip => "M3.5 3.5L8 8l-4.5 4.5M12 3.5v9",
            Self::Sliders => {
                "M2 5h6M12 5h2M2 11h2M8 11h6M10 3a2 2 0 100 4 2 2 0 000-4M6 9a2 2 0 100 4 2 2 0 000-4"
            }
            Self::Spinner => "M8 2a6 6 0 100 12A6 6 0 008 2M8 5.2a2.8 2.8 0 010 5.6zM9.4 6.5v3",
            Self::Up => "M8 13V3M4 7l4-4 4 4",
        }
    }

    /// Icons only decorate: whatever holds one says the same in words.
    pub fn view(self) -> impl IntoView {
        view! {
            <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
                <path d=self.path() />
            </svg>
        }
    }
}
