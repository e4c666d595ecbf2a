//! How students find the server.

use std::net::{IpAddr, SocketAddr};

use qrcode::QrCode;
use qrcode::render::{svg, unicode};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Invitation {
    /// What students type. The likeliest comes first; there are none if only this machine can reach the server.
    pub addresses: Vec<String>,
    pub class_code: String,
    /// For the first address, with the code in it.
    pub qr_svg: Option<String>,
    /// Likewise, for a terminal.
    #[serde(skip)]
    pub qr_text: Option<String>,
}

impl Invitation {
    pub(crate) fn new(listening: SocketAddr, class_code: &str) -> Self {
        let hosts = if listening.ip().is_unspecified() {
            own_addresses()
        } else {
            vec![listening.ip()]
        };
        let addresses: Vec<_> = hosts
            .into_iter()
            .filter(|host| !host.is_loopback())
            .map(|host| format!("http://{}", SocketAddr::new(host, listening.port())))
            .collect();
        let key = percent_encoding::utf8_percent_encode(class_code, percent_encoding::NON_ALPHANUMERIC);
        let code = addresses
            .first()
            .and_then(|address| QrCode::new(format!("{address}/#key={key}")).ok());
        Invitation {
            addresses,
            class_code: class_code.to_owned(),
            qr_svg: code.as_ref().map(|code| code.render::<svg::Color>().build()),
            // Most terminals write light on dark.
            qr_text: code.map(|code| {
                let mut picture = code.render::<unicode::Dense1x2>();
                picture
                    .dark_color(unicode::Dense1x2::Light)
                    .light_color(unicode::Dense1x2::Dark)
                    .build()
            }),
        }
    }
}

/// Those of containers and virtual machines come last.
fn own_addresses() -> Vec<IpAddr> {
    let mut all = if_addrs::get_if_addrs().unwrap_or_default();
    all.retain(|interface| interface.ip().is_ipv4() && !interface.is_link_local());
    let is_virtual = |name: &str| {
        ["docker", "br-", "vir", "vm", "vE", "tun", "utun"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    all.sort_by_key(|interface| is_virtual(&interface.name));
    all.iter().map(if_addrs::Interface::ip).collect()
}
